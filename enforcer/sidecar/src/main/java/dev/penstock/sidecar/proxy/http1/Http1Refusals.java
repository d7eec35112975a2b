package dev.penstock.sidecar.proxy.http1;

import dev.penstock.engine.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.util.IdentityHashMap;

/** Writes refusals as HTTP/1 responses. Confined to one event loop. */
public final class Http1Refusals {

  private static final int CACHE_SIZE = 64;

  /** By body: a flood gets the same few answers, and the engine gives each the same array. */
  private final IdentityHashMap<byte[], byte[]> encoded = new IdentityHashMap<>();

  /** The bytes of a response to a GET in HTTP/1.1 that leaves the connection open. */
  ByteBuf encode(Refusal refusal, ChannelHandlerContext ctx) {
    byte[] bytes = encoded.get(refusal.body());
    if (bytes == null) {
      if (encoded.size() == CACHE_SIZE) {
        encoded.clear();
      }
      bytes = Http1Codecs.encodeWhole(ctx, toResponse(refusal));
      encoded.put(refusal.body(), bytes);
    }
    return ctx.alloc().directBuffer(bytes.length).writeBytes(bytes);
  }

  public static FullHttpResponse toResponse(Refusal refusal) {
    FullHttpResponse response =
        new DefaultFullHttpResponse(
            HttpVersion.HTTP_1_1,
            HttpResponseStatus.valueOf(refusal.status()),
            Unpooled.wrappedBuffer(refusal.body()));
    refusal.headers().forEach(response.headers()::add);
    response.headers().setInt(HttpHeaderNames.CONTENT_LENGTH, refusal.body().length);
    return response;
  }
}
