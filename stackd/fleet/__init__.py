"""Many daemons on one MQTT broker. docs/fleet.md has the topics."""
