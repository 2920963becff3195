"""Records, audiences, rules, recall, projects and bindings."""
