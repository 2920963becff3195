"""The relay, through which remote clients reach a portal.

On the device: `operations`, `registration` and `link`. On the relay: `server`, `store`, `accounts`, `hub`
and `pages`. Between them: `protocol`.
"""
