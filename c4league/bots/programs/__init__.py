"""The programs that run around a bot. They import nothing else of ours: a sandbox doesn't have it.

`process.py` starts them as a package of another name, so their imports are relative.
"""
