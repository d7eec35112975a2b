package dev.penstock.sidecar.proxy.http2;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Flags;
import io.netty.handler.codec.http2.Http2FrameTypes;

/**
 * Tells whether an HTTP/2 client is in the middle of a head or trailers. Netty says nothing of a
 * header block until it is whole, so this steps from frame to frame ahead of it. It reads only
 * lengths, types and flags, and leaves all checking to Netty.
 */
final class HeaderBlockTracker {
  private static final int PREFACE_BYTES = 24;

  /** A frame's header starts with three bytes of length, its type and its flags. */
  private static final int PREFIX_BYTES = 5;

  private long prefix;
  private int prefixBytes;

  /** What is left of the current frame after its prefix. */
  private int bytesToSkip = PREFACE_BYTES;

  private boolean frameEndsBlock;
  private int unfinishedBytes;
  private long finished;

  /** Scans the client's next bytes, and leaves them unread. */
  void scan(ByteBuf bytes) {
    for (int at = bytes.readerIndex(), end = bytes.writerIndex(); at < end; ) {
      if (bytesToSkip > 0) {
        int step = Math.min(bytesToSkip, end - at);
        at += step;
        skip(step);
      } else {
        prefix = prefix << Byte.SIZE | bytes.getUnsignedByte(at++);
        if (++prefixBytes == PREFIX_BYTES) {
          beginFrame((int) (prefix >>> 16), (byte) (prefix >>> 8), (byte) prefix);
        }
      }
    }
  }

  private void beginFrame(int length, byte type, byte flags) {
    prefix = 0;
    prefixBytes = 0;
    bytesToSkip = Http2CodecUtil.FRAME_HEADER_LENGTH - PREFIX_BYTES + length;
    if (type == Http2FrameTypes.HEADERS || type == Http2FrameTypes.CONTINUATION) {
      unfinishedBytes += PREFIX_BYTES;
      frameEndsBlock = (flags & Http2Flags.END_HEADERS) != 0;
    }
  }

  private void skip(int bytes) {
    bytesToSkip -= bytes;
    if (frameEndsBlock && bytesToSkip == 0) {
      frameEndsBlock = false;
      unfinishedBytes = 0;
      finished++;
    } else if (unfinishedBytes > 0) {
      unfinishedBytes += bytes;
    }
  }

  /** What has come of a block that is not whole; 0 if there is none. */
  int unfinishedBytes() {
    return unfinishedBytes;
  }

  /** How many blocks have come whole, which identifies the unfinished one. */
  long finished() {
    return finished;
  }
}
