"""The layout, the style and the parts that the app and the stand-alone pages share."""
