package dev.penstock.sidecar.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.engine.Request;
import dev.penstock.policy.IpAddress;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http2.Http2Headers;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A client's request, as the engine sees it. */
final class ClientRequest<H extends Head> implements Request {
  private static final Pattern ABSOLUTE_FORM =
      Pattern.compile("(?i)https?://([^/?@]+)([/?].*)?", Pattern.DOTALL);
  private static final Set<String> IDEMPOTENT =
      Set.of("GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE");

  final H head;
  final Peer from;
  final boolean bodyless;
  private final String method;
  private final String target;
  private final @Nullable String host;

  // The engine asks for one field's values one by one, and a request may hold thousands.
  private @Nullable String lastName;
  private List<? extends CharSequence> lastValues = List.of();

  private ClientRequest(
      H head, Peer from, boolean bodyless, String method, String target, @Nullable String host) {
    this.head = head;
    this.from = from;
    this.bodyless = bodyless;
    this.method = method;
    this.target = target;
    this.host = host;
    OwnFields.strip(head);
  }

  /**
   * @throws IllegalArgumentException if the application might read it otherwise than we do
   */
  static ClientRequest<Http1Head> of(HttpRequest request, Peer from, boolean bodyless) {
    HttpVersion version = request.protocolVersion();
    check(version.majorVersion() == 1 && version.protocolName().equals("HTTP"), "it is not HTTP/1");
    // The decoder gives the handshake of an early WebSocket draft a body that no field announces.
    check(
        bodyless
            || HttpUtil.isContentLengthSet(request)
            || HttpUtil.isTransferEncodingChunked(request),
        "its length is ambiguous");
    Http1Head head = new Http1Head(request);
    String method = request.method().name();
    String target = request.uri();
    String host = onlyHost(head);
    Matcher absolute = target.startsWith("/") ? null : ABSOLUTE_FORM.matcher(target);
    if (absolute != null && absolute.matches()) {
      // The target outranks Host (RFC 9112, section 3.2.2), which not every application knows.
      host = absolute.group(1);
      request.headers().set(HttpHeaderNames.HOST, host);
      String rest = Objects.requireNonNullElse(absolute.group(2), "");
      target = rest.startsWith("/") ? rest : "/" + rest;
    } else if (method.equals("CONNECT") && absolute != null) {
      host = target;
    }
    return new ClientRequest<>(head, from, bodyless, method, path(method, target), host);
  }

  /**
   * @throws IllegalArgumentException if the application might read it otherwise than we do
   */
  static ClientRequest<Http2Head> of(Http2Headers headers, Peer from, boolean bodyless) {
    Http2Head head = new Http2Head(headers);
    for (Map.Entry<CharSequence, CharSequence> field : headers) {
      check(
          HttpHeaderValidationUtil.validateValidHeaderValue(field.getValue()) < 0,
          "a header's value has a control character");
    }
    String method = Objects.toString(headers.method(), "");
    check(
        !method.isEmpty() && HttpHeaderValidationUtil.validateToken(method) < 0,
        "it has no method");
    String host = onlyHost(head);
    String authority = Objects.toString(headers.authority(), host);
    check(host == null || host.equalsIgnoreCase(authority), "Host differs from :authority");
    String target = path(method, Objects.toString(headers.path(), ""));
    return new ClientRequest<>(head, from, bodyless, method, target, authority);
  }

  private static @Nullable String onlyHost(Head head) {
    List<? extends CharSequence> hosts = head.values(HttpHeaderNames.HOST);
    check(hosts.size() <= 1, "it has more than one Host");
    return hosts.isEmpty() ? null : hosts.get(0).toString();
  }

  private static String path(String method, String target) {
    for (int i = 0; i < target.length(); i++) {
      char c = target.charAt(i);
      check(c > ' ' && c != 0x7f && c != '#', "its target has a control character or a fragment");
    }
    if (target.startsWith("/")) {
      return text(target).toString();
    }
    check(
        method.equals("CONNECT") || (method.equals("OPTIONS") && target.equals("*")),
        "its target is neither a path nor an http URL");
    return "/";
  }

  private static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }

  /** Codecs give one character for each byte, and policies are written in UTF-8. */
  private static CharSequence text(CharSequence bytes) {
    for (int i = 0; i < bytes.length(); i++) {
      if (bytes.charAt(i) > 0x7f) {
        return new String(bytes.toString().getBytes(ISO_8859_1), UTF_8);
      }
    }
    return bytes;
  }

  /** Whether it does no harm to send this again when the application may have seen it. */
  boolean isRepeatable() {
    return bodyless && IDEMPOTENT.contains(method);
  }

  @Override
  public String method() {
    return method;
  }

  @Override
  public String target() {
    return target;
  }

  @Override
  public @Nullable String host() {
    return host;
  }

  @Override
  public IpAddress peer() {
    return from.address();
  }

  @Override
  public @Nullable CharSequence header(String lowerCaseName, int index) {
    if (!lowerCaseName.equals(lastName)) {
      lastName = lowerCaseName;
      lastValues = head.values(lowerCaseName);
      if (lastValues.size() > 1) {
        lastValues = List.copyOf(lastValues); // Netty's is a linked list.
      }
    }
    return index < lastValues.size() ? text(lastValues.get(index)) : null;
  }
}
