import csv
import io

from producer.text.spreadsheet import write_csv
from producer.text.terminal import console, one_line, plain


def test_a_terminal_gets_no_escape_sequence_or_markup():
    with (out := console()).capture() as captured:
        out.print(plain("[bold]x[/bold] :smile: \x1b]0;title\x07\x9b2J\r\u202e"))
    assert captured.get() == "[bold]x[/bold] :smile: \ufffd]0;title\ufffd\ufffd2J\ufffd\ufffd\n"
    assert one_line("a\n\nb " + "c" * 20, 8) == "a b ccc…"


def test_a_spreadsheet_gets_no_formula():
    write_csv(file := io.StringIO(), ["cell"], [["=1+1"], [" @SUM(A1)"], ["-2+3"], ["-2.5"], [-3], ["a,b"]])
    cells = [row[0] for row in csv.reader(io.StringIO(file.getvalue()))]
    assert cells == ["cell", "'=1+1", "' @SUM(A1)", "'-2+3", "-2.5", "-3", "a,b"]
