package dev.penstock.operator.tls;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The certificate authorities that pods and the API server are told to trust, oldest first.
 *
 * <p>Rotation never breaks a connection: a successor is trusted for a day before it signs anything,
 * and its predecessor stays trusted until it expires, long after the last thing that it signed.
 */
record CertificateAuthorities(List<CertifiedKey> all) {
  static final CertificateAuthorities NONE = new CertificateAuthorities(List.of());

  private static final Duration LIFE = Duration.ofDays(3 * 365);
  private static final Duration SUCCESSION = Duration.ofDays(365);
  private static final Duration TIME_TO_SPREAD = Duration.ofDays(1);
  private static final Duration SERVER_LIFE = Duration.ofDays(30);
  private static final Duration SERVER_RENEWAL = Duration.ofDays(10);
  private static final String VERSION = "1";

  /** These without the expired, and with a successor if one is due. Never empty. */
  CertificateAuthorities rotated(Instant now) {
    var valid = new ArrayList<>(all);
    valid.removeIf(authority -> !now.isBefore(authority.expiresAt()));
    if (valid.isEmpty() || now.plus(SUCCESSION).isAfter(valid.get(valid.size() - 1).expiresAt())) {
      valid.add(CertifiedKey.newAuthority(now, LIFE));
    }
    return new CertificateAuthorities(valid);
  }

  /** The identity to serve with: the {@code current} one while it is good, or else a new one. */
  CertifiedKey serving(@Nullable CertifiedKey current, Collection<String> hosts, Instant now) {
    CertifiedKey signer =
        all.stream()
            .filter(authority -> !authority.madeAt().plus(TIME_TO_SPREAD).isAfter(now))
            .reduce(all.get(0), (older, newer) -> newer);
    if (current != null
        && current.isSignedBy(signer)
        && now.isBefore(current.expiresAt().minus(SERVER_LIFE).plus(SERVER_RENEWAL))) {
      return current;
    }
    return signer.issue(hosts, now, SERVER_LIFE);
  }

  String bundle() {
    return all.stream().map(CertifiedKey::certificatePem).collect(Collectors.joining());
  }

  /** The Secret's {@code data}. */
  Map<String, String> encode() {
    var data = new HashMap<String, String>();
    data.put("version", base64(VERSION));
    data.put("ca.crt", base64(bundle()));
    for (int i = 0; i < all.size(); i++) {
      data.put(entry(i), base64(all.get(i).pem()));
    }
    return data;
  }

  /** Throws {@link IllegalArgumentException} with the cause if this is not what encode wrote. */
  static CertificateAuthorities decode(Map<String, String> data) {
    if (!base64(VERSION).equals(data.get("version"))) {
      throw new IllegalArgumentException("its version entry is not " + VERSION);
    }
    var all = new ArrayList<CertifiedKey>();
    for (int i = 0; data.containsKey(entry(i)); i++) {
      all.add(
          CertifiedKey.parse(new String(Base64.getDecoder().decode(data.get(entry(i))), UTF_8)));
    }
    return new CertificateAuthorities(all);
  }

  static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }

  private static String entry(int index) {
    return "authority-" + index + ".pem";
  }
}
