"""Which files are media, by their names."""

_IMAGES = "apng avif bmp gif heic heif jfif jp2 jpe jpeg jpg mpo pbm pgm png pnm ppm tif tiff webp"
_VIDEOS = "3gp asf avi dv flv m2ts m4v mkv mod mov mp4 mpeg mpg mts mxf ogv ts vob webm wmv"
_SOUNDS = "aac aif aiff flac m4a mp3 oga ogg opus wav wma"

IMAGE_SUFFIXES = frozenset(f".{name}" for name in _IMAGES.split())
VIDEO_SUFFIXES = frozenset(f".{name}" for name in _VIDEOS.split())
MEDIA_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES | {f".{name}" for name in _SOUNDS.split()}
