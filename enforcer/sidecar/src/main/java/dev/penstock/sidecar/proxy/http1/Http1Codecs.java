package dev.penstock.sidecar.proxy.http1;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.penstock.sidecar.proxy.context.ProxyLimits;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.EncoderException;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpUtil;
import java.util.ArrayList;
import java.util.List;

/**
 * Netty's HTTP/1 codecs, with every check on for requests. A connection calls them itself, outside
 * the pipeline, so that it decodes one piece at a time and leaves the bytes that it is not ready
 * for untouched.
 */
public final class Http1Codecs {
  private Http1Codecs() {}

  private static HttpDecoderConfig config(int headerBytes) {
    return new HttpDecoderConfig()
        .setMaxInitialLineLength(headerBytes)
        .setMaxHeaderSize(headerBytes)
        .setMaxChunkSize(Integer.MAX_VALUE);
  }

  /** Whether the bytes after this response's head belong to another protocol. */
  static boolean opensTunnel(HttpMethod method, HttpResponse response) {
    int status = response.status().code();
    return status == 101 || (status / 100 == 2 && method.equals(HttpMethod.CONNECT));
  }

  private static boolean hasNoBody(HttpMethod method, HttpResponse response) {
    return method.equals(HttpMethod.HEAD) || opensTunnel(method, response);
  }

  /** Whether only the end of the connection ends this response's body. */
  static boolean endsWithConnection(HttpResponse response) {
    return !HttpUtil.isContentLengthSet(response) && !HttpUtil.isTransferEncodingChunked(response);
  }

  static final class RequestDecoder extends HttpRequestDecoder {
    RequestDecoder(int headerBytes) {
      super(config(headerBytes));
    }

    @Override
    protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out)
        throws Exception {
      super.decode(ctx, in, out);
    }
  }

  static final class ResponseDecoder extends HttpResponseDecoder {
    HttpMethod method = HttpMethod.GET;

    ResponseDecoder() {
      // CGI scripts end lines with a bare LF, and middleware repeats the length. Clients accept
      // both, and ours never see either, since the head is written anew.
      super(
          config(ProxyLimits.RESPONSE_HEADER_BYTES)
              .setStrictLineParsing(false)
              .setAllowDuplicateContentLengths(true));
    }

    @Override
    protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out)
        throws Exception {
      super.decode(ctx, in, out);
    }

    @Override
    protected boolean isContentAlwaysEmpty(HttpMessage message) {
      return hasNoBody(method, (HttpResponse) message) || super.isContentAlwaysEmpty(message);
    }
  }

  /** Takes ownership of a piece of a message, and adds its buffers to a list. */
  interface Encoder {
    void encode(ChannelHandlerContext ctx, Object piece, List<Object> out) throws Exception;
  }

  public static byte[] encodeWhole(ChannelHandlerContext ctx, FullHttpResponse response) {
    List<Object> pieces = new ArrayList<>();
    try {
      new ResponseEncoder().encode(ctx, response, pieces);
    } catch (Exception e) {
      throw new EncoderException(e);
    }
    ByteBuf whole = Unpooled.wrappedBuffer(pieces.toArray(ByteBuf[]::new));
    byte[] bytes = ByteBufUtil.getBytes(whole);
    whole.release();
    return bytes;
  }

  static final class RequestEncoder extends HttpRequestEncoder implements Encoder {
    @Override
    public void encode(ChannelHandlerContext ctx, Object piece, List<Object> out) throws Exception {
      super.encode(ctx, piece, out);
    }

    /** Sends the target byte for byte: Netty's own method would encode it a second time. */
    @Override
    protected void encodeInitialLine(ByteBuf out, HttpRequest request) {
      ByteBufUtil.copy(request.method().asciiName(), out);
      out.writeByte(' ').writeCharSequence(request.uri(), ISO_8859_1);
      out.writeByte(' ').writeCharSequence(request.protocolVersion().text(), ISO_8859_1);
      out.writeByte('\r').writeByte('\n');
    }
  }

  static final class ResponseEncoder extends HttpResponseEncoder implements Encoder {
    HttpMethod method = HttpMethod.GET;

    boolean sendsBodies() {
      return !method.equals(HttpMethod.HEAD);
    }

    @Override
    public void encode(ChannelHandlerContext ctx, Object piece, List<Object> out) throws Exception {
      super.encode(ctx, piece, out);
    }

    @Override
    protected boolean isContentAlwaysEmpty(HttpResponse response) {
      return hasNoBody(method, response) || super.isContentAlwaysEmpty(response);
    }
  }
}
