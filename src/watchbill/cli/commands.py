"""Where each command lives, in the order that `--help` lists them.

An entry is `module:name` within this package, and names a function or a `typer.Typer` group.
Only the module of the command being run is imported.
"""

COMMANDS = {
    "new": "launching:new",
    "ls": "sessions:list_sessions",
    "attach": "attach:attach",
    "explain": "sessions:explain",
    "rename": "sessions:rename",
    "stop": "sessions:stop",
    "resume": "launching:resume",
    "rm": "sessions:remove",
    "serve": "daemon:serve",
    "open": "daemon:open_dashboard",
    "token": "daemon:token",
    "shutdown": "daemon:shutdown",
    "doctor": "doctor:doctor",
    "demo": "demo:demo",
}
