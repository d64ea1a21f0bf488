"""The daemon's HTTP face: access, routes, the event stream and the terminal bridge."""
