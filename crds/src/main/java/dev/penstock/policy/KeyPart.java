package dev.penstock.policy;

/**
 * One part of the key that names a caller.
 *
 * @param name in lower case for a header, and empty for the client's address
 * @param show whether reports carry the value itself and not its hash; addresses and path
 *     parameters are shown unless the user says otherwise
 */
public record KeyPart(Source source, String name, boolean show) {
  public enum Source {
    HEADER,
    QUERY,
    COOKIE,
    PATH_PARAM,
    CLIENT_IP
  }
}
