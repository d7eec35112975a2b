package dev.penstock.sidecar.proxy;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http2.Http2Headers;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** A head or trailers in HTTP/2. */
record Http2Head(Http2Headers headers) implements Head {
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
}
