package dev.penstock.sidecar.proxy.http1;

import static dev.penstock.sidecar.proxy.exchange.ProxiedRequest.check;

import dev.penstock.sidecar.net.RemotePeer;
import dev.penstock.sidecar.proxy.exchange.MessageHead;
import dev.penstock.sidecar.proxy.exchange.ProxiedRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMessageDecoderResult;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A head or trailers in HTTP/1.
 *
 * @param message the request, response or last chunk that {@code headers} belong to
 */
public record Http1Head(HttpObject message, HttpHeaders headers) implements MessageHead {
  private static final Pattern ABSOLUTE_FORM =
      Pattern.compile("(?i)https?://([^/?@]+)([/?].*)?", Pattern.DOTALL);

  public Http1Head(HttpMessage message) {
    this(message, message.headers());
  }

  @Override
  public Iterator<Map.Entry<CharSequence, CharSequence>> fields() {
    return headers.iteratorCharSequence();
  }

  @Override
  public List<String> values(CharSequence name) {
    return headers.getAll(name);
  }

  @Override
  public void add(CharSequence name, CharSequence value) {
    headers.add(name, value);
  }

  @Override
  public void remove(CharSequence name) {
    headers.remove(name);
  }

  @Override
  public int status() {
    return ((HttpResponse) message).status().code();
  }

  @Override
  public boolean expectsContinue() {
    return HttpUtil.is100ContinueExpected((HttpMessage) message);
  }

  @Override
  public long memoryBytes() {
    return message.decoderResult() instanceof HttpMessageDecoderResult head
        ? head.totalSize() + (long) headers.size() * FIELD_OVERHEAD_BYTES
        : MessageHead.super.memoryBytes();
  }

  /**
   * Validates this head as a request.
   *
   * @throws IllegalArgumentException if the application might read it differently from the proxy
   */
  ProxiedRequest<Http1Head> toRequest(RemotePeer from, boolean bodyless) {
    HttpRequest request = (HttpRequest) message;
    HttpVersion version = request.protocolVersion();
    check(version.majorVersion() == 1 && version.protocolName().equals("HTTP"), "it is not HTTP/1");
    // The decoder gives the handshake of an early WebSocket draft a body that no field announces.
    check(
        bodyless
            || HttpUtil.isContentLengthSet(request)
            || HttpUtil.isTransferEncodingChunked(request),
        "its length is ambiguous");
    String method = request.method().name();
    String target = request.uri();
    String host = ProxiedRequest.onlyHost(this);
    Matcher absolute = target.startsWith("/") ? null : ABSOLUTE_FORM.matcher(target);
    if (absolute != null && absolute.matches()) {
      // The target outranks Host (RFC 9112, section 3.2.2), which not every application knows.
      host = absolute.group(1);
      headers.set(HttpHeaderNames.HOST, host);
      String rest = Objects.requireNonNullElse(absolute.group(2), "");
      target = rest.startsWith("/") ? rest : "/" + rest;
    } else if (method.equals("CONNECT") && absolute != null) {
      host = target;
    }
    return new ProxiedRequest<>(this, from, bodyless, method, target, host);
  }

  @Override
  public boolean allowsTrailers() {
    return HttpUtil.isTransferEncodingChunked((HttpMessage) message());
  }
}
