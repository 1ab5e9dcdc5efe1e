"""Commands: parse, call, print. Heavy libraries are imported inside the command that needs them."""
