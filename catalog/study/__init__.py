"""A study file and the tables that it names, read into a Study, or written for a new one."""
