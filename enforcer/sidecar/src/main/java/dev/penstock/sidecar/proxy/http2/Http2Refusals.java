package dev.penstock.sidecar.proxy.http2;

import dev.penstock.engine.Refusal;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import java.util.Map;

/** Writes refusals as HTTP/2 and gRPC headers. */
final class Http2Refusals {
  private static final AsciiString GRPC = AsciiString.cached("application/grpc");

  private Http2Refusals() {}

  static Http2Headers toHeaders(Refusal refusal) {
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
