package dev.penstock.sidecar.proxy;

import dev.penstock.engine.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import java.util.IdentityHashMap;
import java.util.Map;

/** Puts a refusal into each protocol's form. Confined to one event loop. */
final class Refusals {
  private static final AsciiString GRPC = AsciiString.cached("application/grpc");

  private static final int REMEMBERED = 64;

  /** By body: a flood gets the same few answers, and the engine gives each the same array. */
  private final IdentityHashMap<byte[], byte[]> encoded = new IdentityHashMap<>();

  /** The bytes of a response to a GET in HTTP/1.1 that leaves the connection open. */
  ByteBuf encodeHttp1(Refusal refusal, ChannelHandlerContext ctx) {
    byte[] bytes = encoded.get(refusal.body());
    if (bytes == null) {
      if (encoded.size() == REMEMBERED) {
        encoded.clear();
      }
      bytes = Http1Codecs.encodeWhole(ctx, toHttp1(refusal));
      encoded.put(refusal.body(), bytes);
    }
    return ctx.alloc().directBuffer(bytes.length).writeBytes(bytes);
  }

  static FullHttpResponse toHttp1(Refusal refusal) {
    FullHttpResponse response =
        new DefaultFullHttpResponse(
            HttpVersion.HTTP_1_1,
            HttpResponseStatus.valueOf(refusal.status()),
            Unpooled.wrappedBuffer(refusal.body()));
    refusal.headers().forEach(response.headers()::add);
    response.headers().setInt(HttpHeaderNames.CONTENT_LENGTH, refusal.body().length);
    return response;
  }

  static Http2Headers toHttp2(Refusal refusal) {
    return fields(refusal.headers())
        .status(Integer.toString(refusal.status()))
        .setInt(HttpHeaderNames.CONTENT_LENGTH, refusal.body().length);
  }

  /** A whole "trailers-only" response. */
  static Http2Headers toGrpc(Refusal refusal) {
    return fields(refusal.grpcHeaders()).status(HttpResponseStatus.OK.codeAsText());
  }

  static Http2Headers toGrpcTrailers(Refusal refusal) {
    Http2Headers trailers = fields(refusal.grpcHeaders());
    trailers.remove(HttpHeaderNames.CONTENT_TYPE);
    return trailers;
  }

  /** Not gRPC-Web, whose clients read an HTTP status. */
  static boolean isGrpc(Http2Headers request) {
    CharSequence type = request.get(HttpHeaderNames.CONTENT_TYPE);
    return type != null
        && AsciiString.regionMatchesAscii(type, true, 0, GRPC, 0, GRPC.length())
        && (type.length() == GRPC.length() || type.charAt(GRPC.length()) != '-');
  }

  private static Http2Headers fields(Map<String, String> fields) {
    Http2Headers headers = new DefaultHttp2Headers();
    fields.forEach(headers::add);
    return headers;
  }
}
