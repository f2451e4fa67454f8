"""Draws the benchmark's ratios as an SVG bar chart."""

from html import escape

LEFT, TOP, PLOT_WIDTH, ROW_HEIGHT, BAR_HEIGHT = 170, 56, 500, 28, 10
SERIES = [("Time", "#d9622b"), ("Peak memory", "#3b7dbf")]


def text(x: float, y: float, content: str, anchor: str = "start", size: int = 12) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-size="{size}">{escape(content)}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR_HEIGHT}" fill="{colour}"/>'


def ratio_chart(rows: list[tuple[str, float, float]]) -> str:
    """Each row is a name, a time ratio and a memory ratio."""
    scale = PLOT_WIDTH / max(1.2, *(max(time, memory) for _, time, memory in rows))
    width, height = LEFT + PLOT_WIDTH + 50, TOP + ROW_HEIGHT * len(rows) + 8
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif">',
             '<rect width="100%" height="100%" fill="white"/>',
             text(12, 22, "kiln / CoreCLR 10 (shorter is better)", size=14),
             f'<path d="M{LEFT + scale:.0f} {TOP - 6}V{height - 6}" stroke="#888" stroke-dasharray="4 3"/>',
             text(LEFT + scale, TOP - 10, "CoreCLR", "middle", 11)]
    for index, (title, colour) in enumerate(SERIES):
        x = width - 200 + 70 * index
        parts += [bar(x, 13, BAR_HEIGHT, colour), text(x + 15, 22, title)]
    for row, (name, *ratios) in enumerate(rows):
        top = TOP + ROW_HEIGHT * row
        parts.append(text(LEFT - 8, top + 15, name, "end"))
        for index, (ratio, (_, colour)) in enumerate(zip(ratios, SERIES)):
            y, length = top + (BAR_HEIGHT + 1) * index, ratio * scale
            parts += [bar(LEFT, y, length, colour), text(LEFT + length + 4, y + 9, f"{ratio:.2f}", size=10)]
    return "\n".join([*parts, "</svg>\n"])
