package dev.penstock.operator.tls;

import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Date;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemWriter;

/** A certificate and its private key: an authority's, or a server's. */
public final class CertifiedKey {
  /** Authorities are valid from a little before they are made, for peers whose clocks lag. */
  private static final Duration SKEW = Duration.ofHours(1);

  private static final SecureRandom RANDOM = new SecureRandom();

  private final X509CertificateHolder certificate;
  private final PrivateKey key;

  private CertifiedKey(X509CertificateHolder certificate, PrivateKey key) {
    this.certificate = certificate;
    this.key = key;
  }

  static CertifiedKey newAuthority(Instant now, Duration life) {
    KeyPair keys = newKeys();
    var name = new X500Name("CN=Penstock CA " + Long.toHexString(RANDOM.nextLong()));
    try {
      var draft =
          draft(name, name, keys, now.minus(SKEW), now.plus(life))
              .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
              .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign));
      return new CertifiedKey(sign(draft, keys.getPrivate()), keys.getPrivate());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * A server's identity, signed by this authority, for DNS names and IP addresses. It is valid from
   * when the authority is, so that it serves even if it is made by a clock that is ahead.
   */
  CertifiedKey issue(Collection<String> hosts, Instant now, Duration life) {
    KeyPair keys = newKeys();
    var names =
        new GeneralNames(hosts.stream().map(CertifiedKey::name).toArray(GeneralName[]::new));
    var usage = new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth);
    try {
      var draft =
          draft(
                  certificate.getSubject(),
                  new X500Name("CN=Penstock operator"),
                  keys,
                  validFrom(),
                  now.plus(life))
              .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
              .addExtension(Extension.extendedKeyUsage, false, usage)
              .addExtension(Extension.subjectAlternativeName, false, names);
      return new CertifiedKey(sign(draft, key), keys.getPrivate());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Reads what {@link #pem} wrote; throws {@link IllegalArgumentException} on anything else. */
  static CertifiedKey parse(String pem) {
    try (var parser = new PEMParser(new StringReader(pem))) {
      if (parser.readObject() instanceof X509CertificateHolder certificate
          && parser.readObject() instanceof PrivateKeyInfo key) {
        return new CertifiedKey(certificate, new JcaPEMKeyConverter().getPrivateKey(key));
      }
    } catch (IOException | IllegalStateException e) {
      throw new IllegalArgumentException("damaged PEM", e);
    }
    throw new IllegalArgumentException("expected a certificate and then its key");
  }

  String pem() {
    return certificatePem() + keyPem();
  }

  public String certificatePem() {
    try {
      return pem("CERTIFICATE", certificate.getEncoded());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public String keyPem() {
    return pem("PRIVATE KEY", key.getEncoded());
  }

  boolean isSignedBy(CertifiedKey authority) {
    return certificate.getIssuer().equals(authority.certificate.getSubject());
  }

  Instant validFrom() {
    return certificate.getNotBefore().toInstant();
  }

  /** Of an authority. */
  Instant madeAt() {
    return validFrom().plus(SKEW);
  }

  Instant expiresAt() {
    return certificate.getNotAfter().toInstant();
  }

  private static GeneralName name(String host) {
    return new GeneralName(
        IPAddress.isValid(host) ? GeneralName.iPAddress : GeneralName.dNSName, host);
  }

  private static X509v3CertificateBuilder draft(
      X500Name issuer, X500Name subject, KeyPair keys, Instant from, Instant until) {
    return new JcaX509v3CertificateBuilder(
        issuer,
        new BigInteger(127, RANDOM),
        Date.from(from),
        Date.from(until),
        subject,
        keys.getPublic());
  }

  private static X509CertificateHolder sign(X509v3CertificateBuilder draft, PrivateKey key) {
    try {
      return draft.build(new JcaContentSignerBuilder("SHA256withECDSA").build(key));
    } catch (OperatorCreationException e) {
      throw new IllegalStateException("cannot sign with the authority's key", e);
    }
  }

  private static KeyPair newKeys() {
    try {
      var generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"));
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this JVM lacks elliptic curves", e);
    }
  }

  private static String pem(String type, byte[] der) {
    var text = new StringWriter();
    try (var writer = new PemWriter(text)) {
      writer.writeObject(new PemObject(type, der));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }
}
