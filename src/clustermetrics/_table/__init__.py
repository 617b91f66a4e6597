"""The core's table with its labels: adding, storing, exporting and inspecting it."""
