"""Where the command starts. The status line runs after every response, so it goes round click and the rest."""

import sys


def main() -> None:
    words = sys.argv[1:]
    if words == ["statusline"] or (len(words) == 3 and words[:2] == ["statusline", "--db"]):
        from .upkeep.status_figures import print_line

        print_line(*words[2:])
    else:
        from . import cli

        cli.main()


if __name__ == "__main__":
    main()
