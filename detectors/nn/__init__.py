"""Running networks: checkpoints, the device, batching and fusion."""
