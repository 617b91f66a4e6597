"""The core's table with its labels: counting, adding, storing and inspecting it."""
