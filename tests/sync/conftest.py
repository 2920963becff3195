from machines import desktop, laptop, machine, remote  # noqa: F401
