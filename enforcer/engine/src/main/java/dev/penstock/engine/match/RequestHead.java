package dev.penstock.engine.match;

import dev.penstock.engine.token.TokenVerdict;
import dev.penstock.policy.address.IpAddress;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the engine reads of a request. All of it is text, so bytes past ASCII have been read as
 * UTF-8, and no value changes afterwards. The methods are called only on arrival, by the thread
 * that admits the request.
 */
public interface RequestHead {
  String method();

  /** The path and the query, as they were sent. */
  String target();

  @Nullable String host();

  /** The other end of the connection. */
  @Nullable IpAddress peer();

  /** One of a header's values, or null past the last. Called with 0, 1, 2 and so on. */
  @Nullable CharSequence header(String lowerCaseName, int index);

  /**
   * All of a header's values, asked for when it has more than one. Override this if {@link #header}
   * takes longer for a later index, or a client could make reading them take quadratic time.
   */
  default List<? extends CharSequence> headerValues(String lowerCaseName) {
    List<CharSequence> values = new ArrayList<>();
    for (CharSequence value; (value = header(lowerCaseName, values.size())) != null; ) {
      values.add(value);
    }
    return values;
  }

  /** False spares the engine from looking for {@code X_Tenant} beside {@code X-Tenant}. */
  default boolean mayHaveUnderscoreInHeaderName() {
    return true;
  }

  default boolean hasBody() {
    CharSequence length = header("content-length", 0);
    return header("transfer-encoding", 0) != null || (length != null && !"0".contentEquals(length));
  }

  /** The user that the application's own security has authenticated. */
  default @Nullable String principal() {
    return null;
  }

  /** Claims that were verified elsewhere, such as a log's. They take the place of any token. */
  default TokenVerdict.@Nullable Claims verifiedClaims() {
    return null;
  }
}
