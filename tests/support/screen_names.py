"""Whether two nodes look the same on a small screen."""
import re

PORT = r" \[\d+\](?: \([\d/]+\))?"


def settled(screen, *lines):
    """The list's lines after the commands. A message that comes last shows that they have run."""
    settled.count = getattr(settled, "count", 0) + 1
    for line in (*lines, f"view none{settled.count}"):
        screen.command(line)
    screen.wait_for(f'"none{settled.count}"')
    screen.press("C-l")
    screen.wait_gone(f'"none{settled.count}"')
    screen.wait_for("q quit")
    return re.split("^─", "\n".join(screen.text().splitlines()[3:-2]), flags=re.M)[0].splitlines()


def labels_of(saved):
    text = saved("nodes", "--columns", "node", status=None).stdout
    return {line.replace("Mellanox Technologies ", "") for line in text.splitlines()[1:]}


def could_be(line, at, labels):
    """The nodes that the name round the ellipsis at this place could stand for: those that agree
    with the most text on both sides."""
    before, after = line[:at], line[at + 1:]

    def agreement(label):
        head = max(n for n in range(len(label)) if before.endswith(label[:n]))
        tail = max(n for n in range(len(label)) if after.startswith(label[len(label) - n:]))
        return head + tail

    best = max(map(agreement, labels))
    return {label for label in labels if agreement(label) == best}


def cut_names(lines):
    """A sentence that is cut ends in an ellipsis that stands alone."""
    return [(line, match.start()) for line in lines
            for match in re.finditer(r"(?<=\S)…|…(?=\S)", line)]


def check_names(screen, labels, *views):
    for view in views:
        for moves in [f"view {view}", "unfold all"], ["move page-down"], ["move last"]:
            lines = settled(screen, *moves)
            whole = {label for label in labels if any(label in line for line in lines)}
            for line, at in cut_names(lines):
                word = re.match(r"\S*", line[at + 1:])[0]
                nodes = could_be(line, at, {label for label in labels if word in label})
                assert len(nodes) == 1 or not nodes & whole, (view, line, nodes)
            if view == "map":
                names = [line[1:].split(" o")[0].split(" ·")[0].split(" !")[0] for line in lines]
                assert len(set(filter(None, names))) == len(list(filter(None, names))), lines
            if view != "problems":
                cut = re.findall(rf"\S*…\S*(?: \(\w+\))?{PORT}", "\n".join(lines))
                assert len(set(cut)) == len(cut), (view, lines)
