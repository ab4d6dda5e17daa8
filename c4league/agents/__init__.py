"""The `Agent` interface, our own kinds of agent, and the replies that they give."""
