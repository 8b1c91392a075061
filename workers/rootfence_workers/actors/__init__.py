"""Workers as Ray actors.

Ray's driver, the `host`, runs in a process of its own under a `keeper`. So the caller's process
never imports Ray or has its environment changed, a start-up can be broken off at any moment, and
the scheduler outlives the cluster.
"""
