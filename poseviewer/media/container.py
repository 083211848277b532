"""Open a video file with FFmpeg, and say plainly why if that fails."""

from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from poseviewer.media.headers import is_cut_off
from poseviewer.media.source import MAX_PIXELS, check_picture_size
from poseviewer.support.errors import InputError

# FFmpeg also reads playlists and scripts, which would let a "video" fetch addresses or other files.
_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,avi,matroska,mpegts,mpeg,asf,flv,gif,ogg,mxf,dv,ivf,nut,yuv4mpegpipe,h264,hevc",
    "max_pixels": str(MAX_PIXELS),
}


def open_stream(path: Path) -> tuple[InputContainer, VideoStream]:
    """The file and its main video track. The caller closes the file."""
    try:
        # An absolute path cannot be mistaken for an address, as "take:1.mp4" would be.
        container = av.open(str(path.absolute()), options=_OPTIONS, metadata_errors="replace")
    except av.FFmpegError as error:
        if is_cut_off(path):
            raise InputError("the file is cut off, and the index of its frames is lost", path) from error
        raise InputError("this is not a video that can be read, or its header is damaged", path) from error
    try:
        tracks = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not tracks:
            raise InputError("the file is cut off" if is_cut_off(path) else "the file has no video track", path)
        stream = max(tracks, key=lambda s: bool(s.disposition & Disposition.default))
        if stream.codec_context is None:
            raise InputError("there is no decoder for its kind of video", path)
        check_picture_size(stream.codec_context.width, stream.codec_context.height, path)
    except InputError:
        container.close()
        raise
    return container, stream
