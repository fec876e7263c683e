"""Names and ranges from the Unicode Character Database, version 16, that Python's `unicodedata` lacks.

Names are in lower case, without spaces, `_` or `-`.
"""

# Each is a name, and the start of the codes of its general categories.
CATEGORIES = """
letter:L uppercaseletter:Lu lowercaseletter:Ll titlecaseletter:Lt modifierletter:Lm otherletter:Lo
mark:M combiningmark:M nonspacingmark:Mn spacingmark:Mc enclosingmark:Me
number:N decimalnumber:Nd digit:Nd letternumber:Nl othernumber:No
punctuation:P punct:P connectorpunctuation:Pc dashpunctuation:Pd openpunctuation:Ps closepunctuation:Pe
initialpunctuation:Pi finalpunctuation:Pf otherpunctuation:Po
symbol:S mathsymbol:Sm currencysymbol:Sc modifiersymbol:Sk othersymbol:So
separator:Z spaceseparator:Zs lineseparator:Zl paragraphseparator:Zp
other:C control:Cc cntrl:Cc format:Cf privateuse:Co unassigned:Cn
"""

SCRIPTS = """
adlam adlm aghb ahom anatolianhieroglyphs arab arabic armenian armi armn avestan avst bali balinese bamu
bamum bass bassavah batak batk beng bengali bhaiksuki bhks bopo bopomofo brah brahmi brai braille bugi
buginese buhd buhid cakm canadianaboriginal cans cari carian caucasianalbanian chakma cham cher cherokee
chorasmian chrs common copt coptic cpmn cprt cuneiform cypriot cyprominoan cyrillic cyrl deseret deva
devanagari diak divesakuru dogr dogra dsrt dupl duployan egyp egyptianhieroglyphs elba elbasan elym
elymaic ethi ethiopic gara garay geor georgian glag glagolitic gong gonm goth gothic gran grantha greek
grek gujarati gujr gukh gunjalagondi gurmukhi guru gurungkhema han hang hangul hani hanifirohingya hano
hanunoo hatr hatran hebr hebrew hira hiragana hluw hmng hmnp hung imperialaramaic inherited
inscriptionalpahlavi inscriptionalparthian ital java javanese kaithi kali kana kannada katakana kawi
kayahli khar kharoshthi khitansmallscript khmer khmr khoj khojki khudawadi kiratrai kits knda krai kthi
lana lao laoo latin latn lepc lepcha limb limbu lina linb lineara linearb lisu lyci lycian lydi lydian
mahajani mahj maka makasar malayalam mand mandaic mani manichaean marc marchen masaramgondi medefaidrin
medf meeteimayek mend mendekikakui merc mero meroiticcursive meroitichieroglyphs miao mlym modi mong
mongolian mro mroo mtei mult multani myanmar mymr nabataean nagm nagmundari nand nandinagari narb nbat
newa newtailue nko nkoo nshu nushu nyiakengpuachuehmong ogam ogham olchiki olck oldhungarian olditalic
oldnortharabian oldpermic oldpersian oldsogdian oldsoutharabian oldturkic olduyghur olonal onao oriya
orkh orya osage osge osma osmanya ougr pahawhhmong palm palmyrene pauc paucinhau perm phag phagspa phli
phlp phnx phoenician plrd prti psalterpahlavi qaac qaai rejang rjng rohg runic runr samaritan samr sarb
saur saurashtra sgnw sharada shavian shaw shrd sidd siddham signwriting sind sinh sinhala sogd sogdian
sogo sora sorasompeng soyo soyombo sund sundanese sunu sunuwar sylo sylotinagri syrc syriac tagalog tagb
tagbanwa taile taitham taiviet takr takri tale talu tamil taml tang tangsa tangut tavt telu telugu tfng
tglg thaa thaana thai tibetan tibt tifinagh tirh tirhuta tnsa todhri todr toto tulutigalari tutg ugar
ugaritic vai vaii vith vithkuqi wancho wara warangciti wcho xpeo xsux yezi yezidi yi yiii
zanabazarsquare zanb zinh zyyy
"""

PROPERTIES = """
ahex alpha alphabetic asciihexdigit bidic bidicontrol bidim bidimirrored cased caseignorable
changeswhencasefolded changeswhencasemapped changeswhenlowercased changeswhentitlecased
changeswhenuppercased ci cwcf cwcm cwl cwt cwu dash defaultignorablecodepoint dep deprecated di dia
diacritic ebase ecomp emod emoji emojicomponent emojimodifier emojimodifierbase emojipresentation epres
ext extendedpictographic extender extpict graphemebase graphemeextend graphemelink grbase grext grlink
hex hexdigit hyphen idc idcompatmathcontinue idcompatmathstart idcontinue ideo ideographic ids idsb
idsbinaryoperator idst idstart idstrinaryoperator idsu idsunaryoperator joinc joincontrol loe
logicalorderexception lower lowercase math mcm modifiercombiningmark nchar noncharactercodepoint oalpha
odi ogrext oidc oids olower omath otheralphabetic otherdefaultignorablecodepoint othergraphemeextend
otheridcontinue otheridstart otherlowercase othermath otheruppercase oupper patsyn patternsyntax
patternwhitespace patws pcm prependedconcatenationmark qmark quotationmark radical regionalindicator ri
sd sentenceterminal softdotted space sterm term terminalpunctuation uideo unifiedideograph upper
uppercase variationselector vs whitespace wspace xidc xidcontinue xids xidstart
"""

# The code points of the commonest scripts, by name and code.
SCRIPT_RANGES = {
    ("latin", "latn"): (
        "41-5A 61-7A AA BA C0-D6 D8-F6 F8-2B8 2E0-2E4 1D00-1D25 1D2C-1D5C 1D62-1D65 1D6B-1D77 1D79-1DBE "
        "1E00-1EFF 2071 207F 2090-209C 212A-212B 2132 214E 2160-2188 2C60-2C7F A722-A787 A78B-A7CD "
        "A7D0-A7D1 A7D3 A7D5-A7DC A7F2-A7FF AB30-AB5A AB5C-AB64 AB66-AB69 FB00-FB06 FF21-FF3A FF41-FF5A "
        "10780-10785 10787-107B0 107B2-107BA 1DF00-1DF1E 1DF25-1DF2A"
    ),
    ("greek", "grek"): (
        "370-373 375-377 37A-37D 37F 384 386 388-38A 38C 38E-3A1 3A3-3E1 3F0-3FF 1D26-1D2A 1D5D-1D61 "
        "1D66-1D6A 1DBF 1F00-1F15 1F18-1F1D 1F20-1F45 1F48-1F4D 1F50-1F57 1F59 1F5B 1F5D 1F5F-1F7D "
        "1F80-1FB4 1FB6-1FC4 1FC6-1FD3 1FD6-1FDB 1FDD-1FEF 1FF2-1FF4 1FF6-1FFE 2126 AB65 10140-1018E "
        "101A0 1D200-1D245"
    ),
    ("cyrillic", "cyrl"): (
        "400-484 487-52F 1C80-1C8A 1D2B 1D78 2DE0-2DFF A640-A69F FE2E-FE2F 1E030-1E06D 1E08F"
    ),
    ("han", "hani"): (
        "2E80-2E99 2E9B-2EF3 2F00-2FD5 3005 3007 3021-3029 3038-303B 3400-4DBF 4E00-9FFF F900-FA6D "
        "FA70-FAD9 16FE2-16FE3 16FF0-16FF1 20000-2A6DF 2A700-2B739 2B740-2B81D 2B820-2CEA1 2CEB0-2EBE0 "
        "2EBF0-2EE5D 2F800-2FA1D 30000-3134A 31350-323AF"
    ),
    ("hiragana", "hira"): "3041-3096 309D-309F 1B001-1B11F 1B132 1B150-1B152 1F200",
    ("katakana", "kana"): (
        "30A1-30FA 30FD-30FF 31F0-31FF 32D0-32FE 3300-3357 FF66-FF6F FF71-FF9D 1AFF0-1AFF3 1AFF5-1AFFB "
        "1AFFD-1AFFE 1B000 1B120-1B122 1B155 1B164-1B167"
    ),
    ("hangul", "hang"): (
        "1100-11FF 302E-302F 3131-318E 3200-321E 3260-327E A960-A97C AC00-D7A3 D7B0-D7C6 D7CB-D7FB "
        "FFA0-FFBE FFC2-FFC7 FFCA-FFCF FFD2-FFD7 FFDA-FFDC"
    ),
    ("arabic", "arab"): (
        "600-604 606-60B 60D-61A 61C-61E 620-63F 641-64A 656-66F 671-6DC 6DE-6FF 750-77F 870-88E 890-891 "
        "897-8E1 8E3-8FF FB50-FBC2 FBD3-FD3D FD40-FD8F FD92-FDC7 FDCF FDF0-FDFF FE70-FE74 FE76-FEFC "
        "10E60-10E7E 10EC2-10EC4 10EFC-10EFF 1EE00-1EE03 1EE05-1EE1F 1EE21-1EE22 1EE24 1EE27 1EE29-1EE32 "
        "1EE34-1EE37 1EE39 1EE3B 1EE42 1EE47 1EE49 1EE4B 1EE4D-1EE4F 1EE51-1EE52 1EE54 1EE57 1EE59 1EE5B "
        "1EE5D 1EE5F 1EE61-1EE62 1EE64 1EE67-1EE6A 1EE6C-1EE72 1EE74-1EE77 1EE79-1EE7C 1EE7E 1EE80-1EE89 "
        "1EE8B-1EE9B 1EEA1-1EEA3 1EEA5-1EEA9 1EEAB-1EEBB 1EEF0-1EEF1"
    ),
    ("hebrew", "hebr"): "591-5C7 5D0-5EA 5EF-5F4 FB1D-FB36 FB38-FB3C FB3E FB40-FB41 FB43-FB44 FB46-FB4F",
    ("thai", "thai"): "E01-E3A E40-E5B",
}
