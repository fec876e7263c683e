from tools.generate import generated


def test_no_generated_file_is_stale():
    stale = [path.name for path, text in generated().items() if path.read_bytes() != text.encode()]
    assert stale == [], "run `make generate`"
