package dev.penstock.sidecar.proxy;

import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpUtil;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/**
 * A head or trailers in HTTP/1.
 *
 * @param message the request, response or last chunk that {@code headers} belong to
 */
record Http1Head(HttpObject message, HttpHeaders headers) implements Head {
  Http1Head(HttpMessage message) {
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
}
