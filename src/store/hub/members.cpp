#include "store/hub/columns.h"
#include "store/hub/tables.h"

// Who may speak to the hub: tokens, and the nodes that have joined.

namespace gpuward::fleet {

bool HubWriter::add_token(const Token& token) {
  if (sql_.number("SELECT id FROM tokens WHERE name = ?1 AND is_revoked = 0", {token.name})) return false;
  sql_.send(R"(
    INSERT INTO tokens (name, role, hash, created_at, expires_at, nodes, replaces, is_revoked, revision)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, (SELECT * FROM next_revision)))",
            {token.name, Text(name_of(token.role)), token.hash, token.created_at != 0 ? token.created_at : second(),
             token.expires_at, token.nodes, Number(token.replaces), Number(token.is_revoked)});
  return true;
}

bool HubWriter::revoke_token(const std::string& name) {
  constexpr std::string_view kRevoke = R"(
    UPDATE tokens SET is_revoked = 1, revision = (SELECT * FROM next_revision)
    WHERE name = ?1 AND is_revoked = 0 RETURNING id)";
  return sql_.number(kRevoke, {name}).has_value();
}

void select_tokens(Sql& sql, std::string_view where, Number value, std::vector<Token>& tokens) {
  sql.send(fmt::format("SELECT name, role, hash, created_at, expires_at, nodes, replaces, is_revoked FROM tokens "
                       "WHERE {} ORDER BY id",
                       where),
           {value}, [&tokens](const Sql::Row& row) {
             const auto role = enum_named<Role>(row.string(1));
             tokens.push_back({row.string(0), role.value_or(Role::viewer), row.string(2), row.integer(3), row.number(4),
                               row.text(5), row.flag(6), row.flag(7) || !role});
           });
}

HubWriter::Joined HubWriter::join(const std::string& node, const std::string& credential_hash, bool may_replace,
                                  std::int64_t most_nodes) {
  const std::string name = as_key(node);
  const std::string hash = as_key(credential_hash);
  Standing standing = Standing::forgotten;
  Text holder;  // of the credential
  if (!joined_nodes_) joined_nodes_ = sql_.number("SELECT count(*) FROM members WHERE standing = 'joined'");
  sql_.query(R"(
    SELECT name, standing, credential_hash FROM members WHERE name = ?1
    UNION ALL SELECT name, standing, credential_hash FROM members WHERE credential_hash = ?2)",
             {name, hash}, [&](const Sql::Row& row) {
               const Standing found = enum_named<Standing>(row.string(1)).value_or(Standing::revoked);
               if (row.text(0) == name) standing = found;
               if (row.text(2) == hash && found != Standing::forgotten) holder = row.text(0);
             });
  if (standing == Standing::revoked) return Joined::name_is_revoked;
  if (holder) return holder == name ? Joined::already : Joined::credential_is_taken;

  if (standing == Standing::joined) {
    if (!may_replace) return Joined::name_is_taken;
    sql_.send(R"(
      UPDATE members SET credential_hash = ?2, joined_at = ?3, serial = 0, revision = (SELECT * FROM next_revision)
      WHERE name = ?1)",
              {name, hash, second()});
    return Joined::replaced;
  }
  if (joined_nodes_ >= most_nodes) return Joined::fleet_is_full;
  joined_nodes_ = joined_nodes_.value_or(0) + 1;
  sql_.send(R"(
    INSERT INTO members (name, standing, credential_hash, joined_at, serial, revision, profile_digest, profile)
    VALUES (?1, 'joined', ?2, ?3, 0, (SELECT * FROM next_revision), '', '{}')
    ON CONFLICT (name) DO UPDATE SET standing = 'joined', credential_hash = ?2, joined_at = ?3, serial = 0,
      heard_at = NULL, revision = excluded.revision, cluster = NULL, profile_digest = '', profile = '{}')",
            {name, hash, second()});
  return Joined::yes;
}

bool HubWriter::set_standing(const std::string& node, Standing standing) {
  if (!sql_.number("SELECT 1 FROM members WHERE name = ?1 AND standing <> 'forgotten'", {node})) return false;
  sql_.send(
      "UPDATE members SET standing = ?2, revision = (SELECT * FROM next_revision) WHERE name = ?1 AND standing <> ?2",
      {node, Text(name_of(standing))});
  joined_nodes_.reset();
  if (standing == Standing::forgotten) {
    clear_incidents_of_forgotten(sql_, node, second());
    end_stays(sql_, node, second());
  }
  return true;
}

void HubWriter::note_heard(std::span<const std::pair<std::string, std::int64_t>> nodes) {
  for (const auto& [node, at] : nodes) {
    sql_.send("UPDATE members SET heard_at = ?2 WHERE name = ?1 AND coalesce(heard_at, 0) < ?2", {node, at});
  }
}

void select_members(Sql& sql, std::string_view where, Number value, std::vector<Member>& members) {
  sql.send(fmt::format("SELECT name, standing, credential_hash, joined_at, serial, heard_at, profile_digest, profile "
                       "FROM members WHERE {}",
                       where),
           {value}, [&members](const Sql::Row& row) {
             members.push_back({row.string(0), enum_named<Standing>(row.string(1)).value_or(Standing::revoked),
                                row.string(2), row.integer(3), row.integer(4), row.number(5), row.string(6),
                                std::make_shared<const NodeProfile>(decoded<NodeProfile>(row, 7))});
           });
}

}  // namespace gpuward::fleet
