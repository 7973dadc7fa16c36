"""What can go wrong, split by whether the run can go on."""


class DetectorError(Exception):
    """A detector cannot be set up, so no video can be scored. The message names the fix."""


class GpuFault(DetectorError):
    """A GPU has failed or is full. That is no fault of the video or the detector, and may last."""


class UnreadableVideo(Exception):
    """One file cannot be decoded. It gets a status, and the run goes on."""


class NothingToEdit(Exception):
    """A condition edits faces, and none was found in the video."""
