"""Networks that come in as members, and members that go out as files."""
