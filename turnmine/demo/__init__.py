"""An invented supplier, with a warehouse and a month of query history."""
