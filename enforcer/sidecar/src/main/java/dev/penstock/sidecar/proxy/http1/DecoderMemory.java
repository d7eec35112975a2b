package dev.penstock.sidecar.proxy.http1;

import dev.penstock.sidecar.net.Buffers;
import dev.penstock.sidecar.proxy.exchange.MessageHead;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.DefaultHttpContent;
import java.util.List;

/** Estimates what one of Netty's HTTP/1 decoders holds, from the bytes that it consumes. */
final class DecoderMemory {
  /** A line buffer of this size counts as part of the connection. */
  private static final int FIRST_LINE_BYTES = 256;

  private static final int CRLF_BYTES = 2;

  private long unfinishedBytes;
  private int lineBytes = FIRST_LINE_BYTES;

  /** The decoder has consumed {@code in} from {@code start} on, and given {@code out}. */
  void onDecoded(ByteBuf in, int start, List<Object> out) {
    int framing = in.readerIndex() - start;
    if (!out.isEmpty()) {
      unfinishedBytes = 0;
      // The class is tested, and not its interface, since that is quicker.
      framing -=
          out.getFirst() instanceof DefaultHttpContent body ? body.content().readableBytes() : 0;
    } else if (framing > CRLF_BYTES) {
      unfinishedBytes +=
          framing
              + Buffers.countLines(in, start, in.readerIndex()) * MessageHead.FIELD_OVERHEAD_BYTES;
    }
    while (lineBytes < framing) {
      lineBytes *= 2;
    }
  }

  /** The memory taken by a head, or trailers, that it has decoded in part. */
  long unfinishedBytes() {
    return unfinishedBytes;
  }

  /**
   * A decoder keeps a buffer for the longest line that it has ever seen. This is the most it has
   * grown by.
   */
  int lineBufferBytes() {
    return lineBytes - FIRST_LINE_BYTES;
  }
}
