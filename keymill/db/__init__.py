"""The PostgreSQL store: its tables and every query. Callers open the transactions."""
