package dev.penstock.embedded;

import dev.penstock.engine.Request;
import dev.penstock.policy.address.IpAddress;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Describes any piece of work as a request, so that policies can match and key it. Immutable. */
public final class Work implements Request {
  private static final String[] NO_HEADERS = {};

  private final String method;
  private final String target;
  // Names and values in turn.
  private final String[] headers;
  private final @Nullable IpAddress peer;
  private final @Nullable String principal;

  private Work(
      String method,
      String target,
      String[] headers,
      @Nullable IpAddress peer,
      @Nullable String principal) {
    this.principal = principal;
    this.method = method;
    this.target = target;
    this.headers = headers;
    this.peer = peer;
  }

  /** The path starts with a slash, and may have a query. */
  public static Work of(String method, String path) {
    if (!path.startsWith("/")) {
      throw new IllegalArgumentException("a path starts with /");
    }
    return new Work(method, path, NO_HEADERS, null, null);
  }

  /** This work with one more header. A null value adds none. */
  public Work with(String headerName, @Nullable String value) {
    if (value == null) {
      return this;
    }
    String[] more = Arrays.copyOf(headers, headers.length + 2);
    more[headers.length] = headerName;
    more[headers.length + 1] = value;
    return new Work(method, target, more, peer, principal);
  }

  /** This work, as sent from that address. */
  public Work from(InetAddress client) {
    return new Work(method, target, headers, IpAddress.of(client), principal);
  }

  /** This work, as done for a user whom the application has authenticated. Null is nobody. */
  public Work by(@Nullable String user) {
    return new Work(method, target, headers, peer, user);
  }

  @Override
  public @Nullable String principal() {
    return principal;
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
    return header("host", 0);
  }

  @Override
  public @Nullable IpAddress peer() {
    return peer;
  }

  @Override
  public @Nullable String header(String lowerCaseName, int index) {
    int toSkip = index;
    for (int i = 0; i < headers.length; i += 2) {
      if (headers[i].equalsIgnoreCase(lowerCaseName) && toSkip-- == 0) {
        return headers[i + 1];
      }
    }
    return null;
  }

  @Override
  public List<String> headerValues(String lowerCaseName) {
    List<String> values = new ArrayList<>();
    for (int i = 0; i < headers.length; i += 2) {
      if (headers[i].equalsIgnoreCase(lowerCaseName)) {
        values.add(headers[i + 1]);
      }
    }
    return values;
  }

  @Override
  public boolean mayHaveUnderscoreInHeaderName() {
    for (int i = 0; i < headers.length; i += 2) {
      if (headers[i].indexOf('_') >= 0) {
        return true;
      }
    }
    return false;
  }
}
