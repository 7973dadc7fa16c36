"""The round trip to Label Studio. Reserved: nothing is here yet."""
