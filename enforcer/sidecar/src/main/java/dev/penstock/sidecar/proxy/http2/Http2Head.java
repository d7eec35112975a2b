package dev.penstock.sidecar.proxy.http2;

import static dev.penstock.sidecar.proxy.exchange.ProxiedRequest.check;

import dev.penstock.sidecar.net.RemotePeer;
import dev.penstock.sidecar.proxy.exchange.MessageHead;
import dev.penstock.sidecar.proxy.exchange.ProxiedRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http2.Http2Headers;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A head or trailers in HTTP/2. */
public record Http2Head(Http2Headers headers) implements MessageHead {
  @Override
  public Iterator<Map.Entry<CharSequence, CharSequence>> fields() {
    return headers.iterator();
  }

  @Override
  public List<CharSequence> values(CharSequence name) {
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
    return headers.getInt(Http2Headers.PseudoHeaderName.STATUS.value(), 0);
  }

  @Override
  public boolean expectsContinue() {
    return headers.contains(HttpHeaderNames.EXPECT, HttpHeaderValues.CONTINUE, true);
  }

  /**
   * Validates this head as a request.
   *
   * @throws IllegalArgumentException if the application might read it differently from the proxy
   */
  ProxiedRequest<Http2Head> toRequest(RemotePeer from, boolean bodyless) {
    for (Map.Entry<CharSequence, CharSequence> field : headers) {
      check(
          HttpHeaderValidationUtil.validateValidHeaderValue(field.getValue()) < 0,
          "a header's value has a control character");
    }
    String method = Objects.toString(headers.method(), "");
    check(
        !method.isEmpty() && HttpHeaderValidationUtil.validateToken(method) < 0,
        "it has no method");
    String host = ProxiedRequest.onlyHost(this);
    String authority = Objects.toString(headers.authority(), host);
    check(host == null || host.equalsIgnoreCase(authority), "Host differs from :authority");
    String target = Objects.toString(headers.path(), "");
    return new ProxiedRequest<>(this, from, bodyless, method, target, authority);
  }
}
