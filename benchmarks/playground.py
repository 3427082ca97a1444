"""From a key press in the playground to the frame that shows the new graph."""

from collections.abc import Iterator

from harness import App, Result, Spread, at_most, browser_page, serving

PRESSES = 15
PROGRAM = """\
def busy(n: int = 9, x: float = 0.5, p: bool = True):
    total = 0
    best = 0.0
    for i in range(n):
        if i % 2 == 0 and p:
            total += i * i
        elif i > 5:
            total -= 1
        else:
            with device("CPU:1"):
                x = x * 1.5 + i
        j = i
        while j > 1:
            j = j // 2
            total += 1
        best = max(best, x)
    assert total >= 0
    if best > 10:
        best = best / 2
    return total, best"""

# Each minus sign adds a node, so no earlier layout can serve.
_PRESS = """() => new Promise((resolve) => {
  const [old, start] = [passlens.state.program, performance.now()];
  const isDone = () => passlens.state.program !== old && !("busy" in document.documentElement.dataset);
  const finish = () => resolve(performance.now() - start);
  const look = () => isDone() ? setTimeout(finish) : requestAnimationFrame(look);
  document.execCommand("insertText", false, "-");
  requestAnimationFrame(look);
})"""


def measure() -> Iterator[Result]:
    with serving() as url, browser_page() as page:
        app = App(page, url).open(
            graph="program:", program=PROGRAM, main="learn", learn="playground", stage=0, single=1
        )
        # In the innermost branch, which the picture has to unfold.
        app.click("#program .cm-line >> nth=10").press("End", "ArrowLeft")
        times = []
        for _ in range(PRESSES):
            times.append(page.evaluate(_PRESS))
            app.settle()
    title = "Playground: key press to new picture, 20 lines"
    yield at_most(f"{title}, median", Spread.of(times), 500, "ms")
