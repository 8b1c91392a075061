"""Engines that run a search: in process, on local Ray actors, or as a cluster job."""
