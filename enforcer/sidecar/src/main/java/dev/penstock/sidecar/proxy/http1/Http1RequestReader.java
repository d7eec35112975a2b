package dev.penstock.sidecar.proxy.http1;

import dev.penstock.engine.Refusal;
import dev.penstock.sidecar.net.MemoryBudget;
import dev.penstock.sidecar.proxy.context.ProxyContext;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMessageDecoderResult;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Decodes one HTTP/1 client's requests, and accounts for the memory that their heads take. */
final class Http1RequestReader {
  /** A decoder keeps a buffer as large as its longest line, so it is replaced after a long head. */
  private static final int LONG_HEAD_BYTES = 4 << 10;

  private final ProxyContext shared;
  private final MemoryBudget.Claim claim;
  private Decoder decoder;
  private @Nullable HttpRequest unfinished;
  private boolean longHead;

  Http1RequestReader(ProxyContext shared) {
    this.shared = shared;
    this.claim = shared.unfinishedHeads.newClaim();
    this.decoder = new Decoder();
  }

  void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) throws Exception {
    decoder.decode(ctx, in, out);
    if (unfinished != null && !out.isEmpty()) {
      longHead =
          unfinished.decoderResult() instanceof HttpMessageDecoderResult head
              && head.totalSize() > LONG_HEAD_BYTES;
      unfinished = null;
      claim.set(0);
    }
  }

  /** The memory taken by a head that has been decoded in part, or 0 if there is none. */
  long unfinishedBytes() {
    return unfinished == null
        ? 0
        : unfinished.uri().length() + new Http1Head(unfinished).memoryBytes();
  }

  /** False if unfinished heads hold too much between them. */
  boolean hold(long bytes) {
    return claim.set(bytes);
  }

  void betweenRequests() {
    if (longHead) {
      decoder = new Decoder();
    }
  }

  /** Counts a request that cannot be read, and returns what to tell its client. */
  Refusal refusalFor(Throwable cause) {
    return cause instanceof TooLongFrameException
        ? shared.refusalFor(
            ProxyFault.HEADER_TOO_LARGE, "the limit is " + shared.limits.headerBytes() + " bytes")
        : shared.refusalFor(
            ProxyFault.MALFORMED_REQUEST,
            Objects.requireNonNullElse(cause.getMessage(), "a line does not end in CRLF"));
  }

  private final class Decoder extends HttpRequestDecoder {
    Decoder() {
      super(Http1Codecs.config(shared.limits.headerBytes()));
    }

    @Override
    protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out)
        throws Exception {
      super.decode(ctx, in, out);
    }

    @Override
    protected HttpMessage createMessage(String[] initialLine) throws Exception {
      unfinished = (HttpRequest) super.createMessage(initialLine);
      return unfinished;
    }
  }
}
