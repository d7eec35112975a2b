package dev.penstock.sidecar.proxy;

import dev.penstock.engine.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.HttpMessageDecoderResult;
import io.netty.handler.codec.http.HttpRequest;
import java.util.List;
import java.util.Objects;

/** Decodes one HTTP/1 client's requests, and answers for the memory that their heads take. */
final class RequestReader {
  /** A decoder keeps a buffer as large as its longest line, so it is replaced after a long head. */
  private static final int LONG_HEAD_BYTES = 4 << 10;

  private final Commons commons;
  private final ByteBudget.Claim claim;
  private Http1Codecs.RequestDecoder decoder;
  private boolean longHead;

  RequestReader(Commons commons) {
    this.commons = commons;
    this.claim = commons.unfinishedHeads.newClaim();
    this.decoder = new Http1Codecs.RequestDecoder(commons.limits.headerBytes());
  }

  void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) throws Exception {
    decoder.decode(ctx, in, out);
  }

  /** The memory taken by a head that has been decoded in part, or 0 if there is none. */
  long unfinishedBytes() {
    return decoder.unfinishedWeight();
  }

  /** False if unfinished heads hold too much between them. */
  boolean hold(long bytes) {
    return claim.set(bytes);
  }

  void onHead(HttpRequest head) {
    claim.set(0);
    longHead = ((HttpMessageDecoderResult) head.decoderResult()).totalSize() > LONG_HEAD_BYTES;
  }

  void betweenRequests() {
    if (longHead) {
      decoder = new Http1Codecs.RequestDecoder(commons.limits.headerBytes());
    }
  }

  /** Counts a request that cannot be read, and returns what to tell its client. */
  Refusal refusalFor(Throwable cause) {
    return cause instanceof TooLongFrameException
        ? commons.refusalFor(
            Fault.HEADER_TOO_LARGE, "the limit is " + commons.limits.headerBytes() + " bytes")
        : commons.refusalFor(
            Fault.MALFORMED_REQUEST,
            Objects.requireNonNullElse(cause.getMessage(), "a line does not end in CRLF"));
  }
}
