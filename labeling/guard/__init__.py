"""What runs inside our own Label Studio, to keep each annotator to their own answers.

The server has this folder on its path and imports the modules under their bare names. They can
import the server's packages and none of ours.
"""
