package dev.penstock.sidecar.proxy.exchange;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.penstock.engine.Request;
import dev.penstock.policy.address.IpAddress;
import dev.penstock.sidecar.net.RemotePeer;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A client's request, as the engine sees it. */
public final class ProxiedRequest<H extends MessageHead> implements Request {
  private static final Set<String> IDEMPOTENT =
      Set.of("GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE");

  final RemotePeer from;
  final boolean bodyless;
  final boolean expectsContinue;
  private final boolean idempotent;

  // Until the head is forgotten.
  private @Nullable H head;
  private String method;
  private String target;
  private @Nullable String host;
  private long memoryBytes;

  // The engine asks for one field's values one by one, and a request may hold thousands.
  private @Nullable String lastName;
  private List<? extends CharSequence> lastValues = List.of();

  /**
   * @throws IllegalArgumentException if the target is malformed
   */
  public ProxiedRequest(
      H head,
      RemotePeer from,
      boolean bodyless,
      String method,
      String target,
      @Nullable String host) {
    this.head = head;
    this.from = from;
    this.bodyless = bodyless;
    this.method = method;
    this.target = path(method, target);
    this.host = host;
    this.idempotent = IDEMPOTENT.contains(method);
    this.expectsContinue = !bodyless && head.expectsContinue();
    ProxyHeaders.strip(head);
    this.memoryBytes = head.memoryBytes() + 2L * target.length();
  }

  H head() {
    return requireNonNull(head);
  }

  boolean hasHead() {
    return head != null;
  }

  /** Lets go of all that the client chose the size of. */
  void forgetHead() {
    head = null;
    method = "";
    target = "";
    host = null;
    lastName = null;
    lastValues = List.of();
    memoryBytes = 0;
  }

  long memoryBytes() {
    return memoryBytes;
  }

  /** The Host header, of which a request has one at most. */
  public static @Nullable String onlyHost(MessageHead head) {
    List<? extends CharSequence> hosts = head.values(HttpHeaderNames.HOST);
    check(hosts.size() <= 1, "it has more than one Host");
    return hosts.isEmpty() ? null : hosts.getFirst().toString();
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

  /** Throws {@link IllegalArgumentException} with the reason unless the request is valid. */
  public static void check(boolean valid, String reason) {
    if (!valid) {
      throw new IllegalArgumentException(reason);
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
  public boolean isRetryable() {
    return bodyless && idempotent;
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
      lastValues = head().values(lowerCaseName);
      if (lastValues.size() > 1) {
        lastValues = List.copyOf(lastValues); // Netty's is a linked list.
      }
    }
    return index < lastValues.size() ? text(lastValues.get(index)) : null;
  }

  @Override
  public boolean hasBody() {
    return !bodyless;
  }
}
