"""The hook process. Everything here runs on a host's every event, so imports stay light."""
