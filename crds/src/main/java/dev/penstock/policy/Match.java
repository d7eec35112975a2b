package dev.penstock.policy;

import com.google.re2j.Pattern;
import dev.penstock.policy.address.IpRange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Conditions that must all hold for a request. A null or empty field asks for nothing.
 *
 * @param methods in upper case
 * @param host in lower case, without a port or a final dot; {@code *.} may lead it
 */
public record Match(
    @Nullable PathPattern path,
    List<String> methods,
    @Nullable String host,
    List<Header> headers,
    List<Header> query,
    List<Claim> claims,
    List<IpRange> clientIps) {

  public static final Match EVERY_REQUEST =
      new Match(null, List.of(), null, List.of(), List.of(), List.of(), List.of());

  /**
   * A header or query parameter that is present and, if one of the two is set, equals {@code value}
   * or fits {@code regex} as a whole.
   *
   * @param name in lower case for a header
   */
  public record Header(String name, @Nullable String value, @Nullable Pattern regex) {
    public boolean accepts(CharSequence text) {
      return regex != null
          ? regex.matcher(text).matches()
          : value == null || value.contentEquals(text);
    }
  }

  /**
   * A claim of a verified token that meets {@code condition}, or has an element that does.
   *
   * @param issuer null if the policy has only one
   */
  public record Claim(ClaimName name, Header condition, @Nullable String issuer) {}
}
